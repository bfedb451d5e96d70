<!-- The arena's merchant. Edit and save this while the server runs. It starts again when it ends. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Merchant">
    <Sequence name="trade">
      <WaitUntilSuccess name="wait for a customer">
        <HasCustomer name="has a customer" coins="3"/>
      </WaitUntilSuccess>
      <Fallback>
        <Sequence name="sell">
          <Timeout msec="10000">
            <SellPotion name="order a potion" price="3"/>
          </Timeout>
          <Sleep name="say thanks" msec="2000"/>
        </Sequence>
        <Sleep name="apologise" msec="2000"/>
      </Fallback>
    </Sequence>
  </BehaviorTree>

  <TreeNodesModel>
    <Condition ID="HasCustomer">
      <input_port name="coins" type="unsigned int">How many a player at the stall must have</input_port>
    </Condition>
    <Action ID="SellPotion">
      <input_port name="price" type="unsigned int">In coins, which are given back if it is stopped</input_port>
    </Action>
  </TreeNodesModel>
</root>
