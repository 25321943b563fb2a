"""What happens after any engine: fitting, ground, planted feet and the report."""
