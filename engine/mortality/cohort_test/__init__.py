"""The `cohort-test` study: does the age-period-cohort model find a generation effect that is not there?"""
