"""Tables, images and text. This is the only code that knows which of them is being explained."""
