"""The joint model of triggers, topics and coreference (Lu and Ng 2020), and what it adds."""
