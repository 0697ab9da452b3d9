"""What holds for every form of the site. None of it needs JavaScript.

Every form with `{% csrf_token %}` is acted on once, however often it is sent. A view calls
`ask_first` before it does something final, and `guard` on a form that edits stored values.
"""

from assay_site.forms.edits import Seen, guard, one_at_a_time
from assay_site.forms.questions import ask_first
