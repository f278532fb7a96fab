"""What all learners share: the estimator, its rows, losses, splits and error measures."""
