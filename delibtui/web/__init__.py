"""The pages that participants see in a browser, and the server for them."""
