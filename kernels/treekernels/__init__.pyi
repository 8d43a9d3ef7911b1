from .brackets import escape as escape
from .brackets import read_tree as read_tree
from .brackets import write_tree as write_tree
from .kernel import TooLargeError as TooLargeError
from .kernel import gram as gram
from .machine import Machine as Machine
from .svm import TreeSVC as TreeSVC
from .svmlight import read_svmlight_tk as read_svmlight_tk
