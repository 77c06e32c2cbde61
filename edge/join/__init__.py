"""What a room learns from its repository, and the other way round."""
