"""Action Tubes (Gkioxari and Malik 2015): who does what, where and when in video."""
