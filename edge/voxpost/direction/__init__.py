"""Where the talker is: front end, network, VAD, tracker and beam."""
