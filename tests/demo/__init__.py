"""A fleet of scripted agents at work on a small shop, through public interfaces alone."""
