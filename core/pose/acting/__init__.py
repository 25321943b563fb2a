"""What a character does besides travelling: it sits, reaches, looks and takes key poses."""
