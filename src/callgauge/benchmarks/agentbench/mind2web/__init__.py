"""Mind2Web (Deng et al.; CC BY 4.0): choose the next action on a real web page."""
