"""R*CNN (Gkioxari, Girshick and Malik 2015): what each person in a photo does."""
