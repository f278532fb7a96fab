"""Operation trees and the two ways of evolving them."""
