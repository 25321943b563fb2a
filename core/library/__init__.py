"""From raw clips to the cleaned, labelled frames that every engine draws on."""
