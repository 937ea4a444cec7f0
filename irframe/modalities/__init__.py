"""Tables, images and text. Each gives the engine a space of points, and the inputs that they make."""
