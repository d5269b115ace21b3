"""How many labelled photos each fit needs. The review page quotes these."""

LEAST_PHOTOS_A_LABEL = 5  # one for each fold of `learn`'s cross-validation
ADVISED_PHOTOS_A_LABEL = 20
LEAST_PHOTOS_TO_CALIBRATE = 30
ADVISED_PHOTOS_TO_CALIBRATE = 300
