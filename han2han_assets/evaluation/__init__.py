"""The pool card's evaluation protocol, without the model."""
