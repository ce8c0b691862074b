"""The vectors that a stream holds, and the indexes that find their neighbours."""
