<?xml version="1.0" encoding="ISO-8859-1"?>
<root main_tree_to_execute="Main">
  <include path="tree.xml"/>
  <BehaviorTree ID="Main"><SequenceStar><SubTree ID="Part" a="b"/><SubTreePlus ID="Part" __autoremap="1"/></SequenceStar></BehaviorTree>
  <BehaviorTree ID="Part"><BlackboardCheckInt value_A="{a}" value_B="1"><Action ID="Go"/></BlackboardCheckInt></BehaviorTree>
</root>
