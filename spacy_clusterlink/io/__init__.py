"""Files in and out: documents, KBs, downloads, and writes that are whole or not at all."""
