"""Reading what users bring: photos, orthomosaics and field boundaries. All imagery ends as a `View`."""
