"""The tools, each declared once. `registry` lists them."""
