"""What C5.0 tells a recorder. An ordinary fit imports none of this."""
