"""What all parts of the comparison share."""
