"""Do our risks go wrong together more often than the model allows?"""
