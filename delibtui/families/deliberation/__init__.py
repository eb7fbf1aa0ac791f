"""What menu and allocation share: partial views of a packing problem, settled by talk."""
