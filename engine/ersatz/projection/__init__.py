"""The `projection` study: the Wilkie inflation model over long horizons."""
