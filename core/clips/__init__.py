"""From capture files to one run of cleaned, labelled frames."""
