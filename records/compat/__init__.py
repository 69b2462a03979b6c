"""Keeps the Python names of earlier releases working. Our own code uses none of them."""
