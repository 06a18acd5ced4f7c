"""The text of PDFs, workbooks and plain files."""
