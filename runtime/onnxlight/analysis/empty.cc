// The first source of this library replaces this file.
