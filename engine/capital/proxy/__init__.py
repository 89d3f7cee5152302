"""Is the fast model close enough, for each use we make of it?"""
