"""The surrogates of rows."""
