"""The `ersatz` study: does a fitting method keep its promise?"""
