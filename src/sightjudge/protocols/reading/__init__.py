"""Reading a verdict out of what a model wrote. A reply is read right, or fails with a reason."""
