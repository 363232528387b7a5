"""The result files of BFCL's official tool, in and out."""
