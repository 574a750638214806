"""Where the talker is: front end, network, speech detector, tracker and beam."""
