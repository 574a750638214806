"""The study of Guo, Liu and Gu: a ResNet on GCC-PHAT, for an imperfect line of microphones."""
