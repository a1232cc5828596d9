"""The files that a survey leaves: GeoPackage, rasters, web map and summary."""
