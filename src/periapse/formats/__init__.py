"""One module for each format that periapse reads or prints."""
