"""Characters that find their own way: a learned steering policy, its training, and the routes that it gives."""
