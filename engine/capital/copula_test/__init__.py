"""The `copula-test` study: which way of fitting a copula would have got next year right?"""
