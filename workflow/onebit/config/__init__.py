"""The validated configuration. Only planning reads it; stages get plain parameters."""
