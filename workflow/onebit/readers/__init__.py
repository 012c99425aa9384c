"""Users' data files. A reader gives the file's numbers, or says what is wrong and where."""
