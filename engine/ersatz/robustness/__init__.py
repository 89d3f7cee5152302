"""Which fitting method survives being wrong about the model?"""
