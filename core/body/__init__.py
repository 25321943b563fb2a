"""What a skeleton is as a body: its parts, how it stands, and how it moves like another."""
