"""Hand-eye calibrations that were made with easy_handeye2 or MoveIt."""
