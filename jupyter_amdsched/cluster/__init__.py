"""`--cluster`: compiling and timing on other machines, through Ray."""
