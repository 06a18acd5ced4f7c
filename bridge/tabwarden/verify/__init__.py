"""Proves that a site's page tools work: the manifest, the census, the checks and their evidence."""
