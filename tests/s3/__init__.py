"""Jobs whose input, output or scratch folder is on a real S3 server."""
