"""One file for each tool whose points are read or written. Each gives the registry its FORMAT."""
